"""The first stage of a job: make the index's names, paths and readers equal to the source's."""
