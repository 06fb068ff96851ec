"""The company's Active Directory or LDAP server. It holds no files, and only says who people are."""
