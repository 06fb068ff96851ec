"""Looks a person up in Entra ID."""

from urllib.parse import quote

from connectors import Person
from connectors.microsoft.client import Client, Json, Refused
from connectors.microsoft.grants import everyone
from connectors.principals import ENTRA, GROUP, USER

SELECT = "$select=id,mail,userPrincipalName,accountEnabled,userType"


def person(client: Client, tenant: str, email: str) -> Person:
    """Groups go by their ids alone, since in most tenants anyone can make a group and choose its address."""
    if not (user := _find(client, email)):
        return Person()
    if user.get("accountEnabled") is False:
        return Person(suspended=True)
    groups = client.values(f"/users/{user['id']}/transitiveMemberOf?$select=id")
    principals = {
        *map(ENTRA.of, (user["id"], user["userPrincipalName"])),
        *(USER.of(address) for address in (user["userPrincipalName"], user.get("mail")) if address),
        *(GROUP.of(group["id"]) for group in groups),
        everyone(tenant, with_guests=True),
        everyone(tenant, with_guests=user.get("userType") == "Guest"),
    }
    return Person(frozenset(map(str.lower, principals)))


def _find(client: Client, email: str) -> Json | None:
    """A person's sign-in name need not be their address, and a guest's never is.

    Further addresses do not count, since a leaver's is often given to a colleague.
    """
    try:
        return client.get(f"/users/{quote(email, safe='@')}?{SELECT}")
    except Refused as refusal:
        if refusal.status not in (400, 404):
            raise
    literal = email.replace("'", "''")
    query = quote(f"mail eq '{literal}'")
    users = list(client.values(f"/users?$filter={query}&{SELECT}"))
    return users[0] if len(users) == 1 else None
