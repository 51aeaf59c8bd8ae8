"""Goals as typed values: what each reaches, which one governs, and the limits that follow."""
