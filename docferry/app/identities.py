"""Works out a person's principals from their address, the `identities` setting and the sources' directories."""

from collections.abc import Callable, Sequence

from connectors import Person
from connectors.principals import ANYONE, DOMAIN, USER, domain_of, name_of
from docferry.config.identities import Identities


def principals_of(
    email: str, identities: Identities, directories: Sequence[Callable[[str], Person]]
) -> frozenset[str] | None:
    """Return every principal that this person has, or None if any directory has suspended them."""
    held = identities.expand({identities.owner_of(USER.of(email)), ANYONE})
    presumed = {DOMAIN.of(domain_of(email))}
    answered: list[set[str]] = [set() for _ in directories]
    # An alias that one directory reports may be the only address by which another knows the person.
    while unasked := [
        (position, user)
        for position, known in enumerate(answered)
        for user in sorted(held - known)
        if USER.matches(user)
    ]:
        position, user = unasked[0]
        person = directories[position](name_of(user))
        if person.suspended:
            return None
        found = {principal.lower() for principal in person.principals}
        answered[position] |= {user, *found}
        presumed -= person.lacks
        held = identities.expand(held | found)
    return held | presumed
