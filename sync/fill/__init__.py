"""The second stage of a job: fetch, extract and write the text of every file that is due."""
