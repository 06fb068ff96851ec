"""The S3 connector, on moto."""

import pytest

from tests.support.server import Reply, cut_short


def s3_error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code></Error>".encode(), {"Content-Type": "application/xml"})


def test_keys_that_no_file_system_allows_are_all_found(rig, bucket):
    keys = {"/a": "/a", "/a/b": "/a/b", "/x//y": "/x/(no name)/y", "/z/../w": "/z/../w"}
    for key in keys:
        rig.add(bucket).write(key, f"text of {key}".encode())
    bucket.mkdir("/empty")
    rig.sync()

    files = [hit["_source"] for hit in rig.hits() if hit["_source"]["type"] == "file"]
    assert {file["path"]: file["body"] for file in files} == {path: f"text of {key}" for key, path in keys.items()}


def test_a_prefix_is_a_folder_and_not_the_beginning_of_a_name(rig, bucket):
    rig.add(bucket, prefix="/reports").write("/reports/2026/a.txt", b"inside")
    bucket.write("/reports-old/b.txt", b"beside")
    rig.sync()

    assert rig.texts() == {"/2026/a.txt": "inside"}


def test_an_archived_object_is_found_by_name_and_read_once_someone_has_restored_it(rig, bucket):
    rig.add(bucket).write("/ledger.txt", b"cold words", StorageClass="GLACIER")
    rig.sync()

    assert (rig.search("ledger", "ann@example.com"), rig.statuses()) == (["/ledger.txt"], {"/ledger.txt": "restricted"})
    assert {request.method for request in bucket.requests} == {"GET"}
    assert bucket.downloads == 0

    bucket.write("/ledger.txt", b"cold words")
    rig.sync()
    assert rig.search("cold") == ["/ledger.txt"]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (s3_error(403, "InvalidObjectState"), "restricted"),
        (s3_error(403, "AccessDenied"), "restricted"),
        (s3_error(412, "PreconditionFailed"), "failed"),
        (cut_short, "failed"),
    ],
)
def test_an_object_that_is_refused_stops_no_other(rig, bucket, fault, status):
    rig.add(bucket).write("/good.txt", b"good")
    rig.sync()
    bucket.write("/bad.txt", b"never seen")
    bucket.fail("bad.txt", fault)
    rig.sync()

    assert rig.statuses() == {"/good.txt": "ok", "/bad.txt": status}


@pytest.mark.proxy("tika")
def test_the_budget_is_one_request_for_each_file_and_each_thousand_keys(rig, bucket):
    for number in range(30):
        rig.add(bucket).write(f"/top/{number}.txt", f"text {number}".encode())
    rig.sync()
    rig.sync()
    assert len(bucket.requests) == 30 + 2

    bucket.move("/top", "/renamed")
    extractions = rig.extractions
    assert (rig.sync().files["moved"], rig.extractions) == (30, extractions)
    assert len(rig.found_by("ann@example.com")) == 30


def test_a_missing_bucket_deletes_nothing_and_check_says_so(rig, bucket):
    rig.add(bucket).write("/a.txt", b"text")
    assert "Reads a.txt" in rig.run("check").stdout
    rig.sync()
    bucket.fail(bucket.is_listing, s3_error(404, "NoSuchBucket"))

    assert ("Check `bucket`" in rig.try_sync().error, rig.texts()) == (True, {"/a.txt": "text"})
    assert "NoSuchBucket" in rig.run("check").stdout


@pytest.mark.parametrize("body", [b"", b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"])
def test_a_listing_that_does_not_say_that_it_is_complete_deletes_nothing(rig, bucket, body):
    rig.add(bucket).write("/a.txt", b"text")
    rig.sync()
    bucket.fail(bucket.is_listing, Reply(200, body))

    assert (rig.try_sync(allow_deletes=True).completed, rig.found_by("ann@example.com")) == (False, {"/a.txt"})


def test_a_reader_downloads_the_original(rig, bucket, with_oidc):
    rig.add(bucket).write("/a b.txt", b"the original")
    rig.sync()

    assert rig.browser("ann@example.com").get("/download?source=files&id=a b.txt").data == b"the original"
