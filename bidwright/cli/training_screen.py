"""What `train` shows."""

from ad_account.wording import listing
from bidwright import results
from bidwright.cli.console import Screen, styled


def training_screen(result: results.Training | results.PacingModel) -> None:
    screen = Screen()
    if isinstance(result, results.PacingModel):
        screen.line(
            f"Runs of account {result.account} now pace with "
            f"{result.file or 'the shipped model'} ({result.checkpoint})."
        )
        return
    sources = listing(f"{steps:,} steps of {source}" for source, steps in result.steps_by_source.items())
    screen.heading("Held-out errors", f"trained on {sources}")
    played = result.validations[0].share_of_ceiling is not None
    rows = (
        [f"{row.step:,}", *(f"{error:,.2f}" for error in (row.action, row.state, row.inverse, row.critics))]
        + ([f"{row.share_of_ceiling:.1%}", f"{row.days_over:.0%}"] if played else [])
        for row in result.validations
    )
    screen.table(
        [">step", ">action", ">next state", ">inverse", ">critics"] + [">of ceiling", ">days over"] * played,
        rows,
    )
    if result.leaf_error is not None:
        screen.line(
            f"The search's leaf: error {result.leaf_error:.3g}, against "
            f"{result.leaf_error_without:.3g} without it.",
            indent=2,
        )
    screen.line()
    kept = (
        f"with the weights of step {result.kept_step:,}"
        if result.kept_step
        else "unchanged, since no step of training did better"
    )
    screen.line("Wrote ", styled(result.file, "bold"), f" ({result.size / 1e6:.1f} MB), {kept}.")
    screen.line("Runs keep their model until you put this one in force with `bidwright train --use FILE`.")
