"""The MCP server, through which an assistant searches and reads files as one person. It needs `docferry[mcp]`."""
