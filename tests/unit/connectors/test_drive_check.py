"""What `docferry check` and the directory say of a Drive source that is set up wrongly."""

import pytest

from connectors import Notice, SourceError
from tests.support.rig import connect
from tests.support.server import Reply
from tests.support.sources.drive_server import connect_with
from tests.support.sources.google_accounts import ADMIN, drive_error

ANN, OUTSIDER = "ann@example.com", "someone@example.org"


@pytest.fixture
def workspace(drive):
    drive.add_user(ANN)
    drive.join("Sales", ANN)
    drive.write("/Sales/deal.txt", b"deal")
    return drive


def test_check_names_a_skipped_user_who_does_not_exist(workspace):
    connector = connect_with(workspace, admin=ADMIN, all_users=True, skip_users="bbo@example.com")

    with pytest.raises(SourceError, match=r"`skip_users` has bbo@example\.com"):
        list(connector.check())


def test_a_revoked_grant_asks_for_a_new_sign_in(drive):
    drive.revoked = True

    with pytest.raises(SourceError, match=r"\(invalid_grant\)\. Sign in again"):
        list(connect(drive).scan())


@pytest.mark.parametrize(("personal_drives", "warns"), [(None, True), (False, False), (True, False)])
def test_check_warns_if_personal_drives_are_left_out_unasked(workspace, personal_drives, warns):
    findings = connect_with(workspace, admin=ADMIN, all_users=True, personal_drives=personal_drives).check()

    assert ["`personal_drives: true`" in line for line in findings if isinstance(line, Notice)] == [True] * warns


def test_check_warns_of_a_source_with_no_file(drive):
    (warning,) = (line for line in connect_with(drive).check() if isinstance(line, Notice))

    assert warning.startswith("Sees no file yet")


@pytest.mark.parametrize("email", [ANN, OUTSIDER])
@pytest.mark.parametrize(("request_", "reply"), [("/groups?", drive_error(403, "forbidden")), ("=team", Reply(500))])
def test_a_refusal_of_all_groups_or_an_outage_is_still_an_error(drive, email, request_, reply):
    drive.users[ANN], drive.groups = {}, {"team@example.com": [ANN, OUTSIDER]}
    drive.fail(request_, reply)

    with pytest.raises(SourceError):
        connect_with(drive, admin=ADMIN).person(email)
