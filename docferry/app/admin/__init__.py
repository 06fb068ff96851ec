"""What only an operator may do or see: the status, explaining and hiding files, and reviewing what is exposed."""
