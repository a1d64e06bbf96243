from tests.support.site import PASSWORD


def test_an_ended_session_leads_the_whole_page_to_sign_in_and_back(site, new_page, tmp_path):
    (tmp_path / "chat.txt").write_text("A: shall we meet\nB: fine\nA: and where\nB: here\n")
    site.run("import_corpus", "talks", "chat.txt")
    site.publish("talks")
    site.serve()
    page = new_page()
    site.sign_in(page)
    page.clock.install()
    page.goto(f"{site.url}/studies/talks/", wait_until="networkidle")

    site.sql("DELETE FROM django_session")
    # The Progress card asks again every ten seconds.
    page.clock.fast_forward(11_000)
    page.wait_for_url("**/sign-in/?next=/studies/talks/")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.click("main button")
    page.wait_for_url(f"{site.url}/studies/talks/")
