"""The other servers and programs that docferry talks to in the tests."""
