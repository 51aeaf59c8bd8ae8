"""A piece of long work: its progress, and then its result."""

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from ad_account.errors import Refusal
from bidwright.web.jobs import Done, Download
from bidwright.web.rendering import cause_of, go_to, is_htmx, render
from bidwright.web.visit import TheSite, Visit

router = APIRouter(prefix="/jobs/{job_id}")


@router.get("")
def progress(request: Request, site: TheSite, job_id: str) -> Response:
    if (job := site.jobs.find(job_id)) is None:
        raise HTTPException(404)
    result, names = job.result, site.names()
    key = (result.url if isinstance(result, Done) else job.back).removeprefix("/accounts/").partition("/")[0]
    visit = Visit(request, site, key, names) if key in names else None
    if result is None:
        return render("job.html", job=job, visit=visit)
    if isinstance(result, Done) and not result.template:
        return go_to(request, result.url)
    if is_htmx(request):
        return go_to(request, job.url)
    if isinstance(result, Refusal):
        return render(
            "problem.html", 400, cause=cause_of(result), remedy=result.remedy, back=job.back, visit=visit
        )
    return render(result.template, job=job, done=result, visit=visit, **result.context)


@router.get("/file")
def file(site: TheSite, job_id: str) -> Response:
    job = site.jobs.find(job_id)
    if not (job and isinstance(job.result, Done) and job.result.download):
        raise HTTPException(404)
    return attachment(job.result.download)


def attachment(download: Download) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{download.name}"'}
    return Response(download.content, media_type=download.media_type, headers=disposition)
