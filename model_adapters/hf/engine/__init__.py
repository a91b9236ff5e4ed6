"""Running a network quickly: rows, batches and kernels. Nothing here knows text."""
