"""One batch: paging, adding up, the fence, marks, late rows and dead letters."""
