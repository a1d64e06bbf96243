from django.contrib.auth.views import LogoutView
from django.urls import include, path

from annotate.pages.research.resending import once_signing_in
from annotate.pages.research.workbench import accounts, members, names, recruiting, settings, studies

study_patterns = [
    path("", studies.overview, name="overview"),
    path("progress/", studies.progress_panel, name="progress"),
    path("try/", studies.try_out, name="try"),
    path("publish/", studies.publish, name="publish"),
    path("pause/", studies.suspend, {"state": "paused"}, name="pause"),
    path("close/", studies.suspend, {"state": "closed"}, name="close"),
    path("delete/", studies.delete, name="delete"),
    path("settings/", settings.edit, {"section": "about"}, name="settings"),
    path("settings/wording/", settings.wording, name="wording"),
    path("settings/codebook/", settings.codebook, name="codebook"),
    path("settings/task/", settings.edit, {"section": "task"}, name="task"),
    path("settings/privacy/", settings.edit, {"section": "privacy"}, name="privacy"),
    path("settings/names/", names.page, name="names"),
    path("settings/results/", settings.edit, {"section": "results"}, name="result-settings"),
    path("settings/recruiting/", recruiting.page, name="recruiting"),
    path("settings/members/", members.page, name="members"),
    path("members/<int:pk>/", members.change, name="member"),
    path("members/<int:pk>/remove/", members.remove, name="remove-member"),
    path("member-invitations/<int:pk>/revoke/", members.revoke, name="revoke-member-invitation"),
    path("link/replace/", recruiting.replace_link, name="replace-link"),
    path("link/qr.svg", recruiting.qr_code, {"kind": "svg"}, name="qr-svg"),
    path("link/qr.png", recruiting.qr_code, {"kind": "png"}, name="qr-png"),
    path("invitations/", recruiting.invitations, name="invitations"),
    path("invitations/revoke/", recruiting.revoke_invitations, name="revoke-invitations"),
    path("invitations/revoke-link/", recruiting.revoke_pasted_invitation, name="revoke-pasted-invitation"),
    path("invitations/<int:pk>/revoke/", recruiting.revoke_invitation, name="revoke-invitation"),
]

urlpatterns = [
    path("", studies.index, name="studies"),
    path("sign-in/", once_signing_in(accounts.SignIn.as_view()), name="sign-in"),
    path("welcome/<uidb64>/<token>/", once_signing_in(accounts.Welcome.as_view()), name="welcome"),
    path("new/", studies.create, name="new-study"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("join/<key>/", members.join, name="join"),
    path("account/", accounts.account, name="account"),
    path("account/password/", once_signing_in(accounts.ChangePassword.as_view()), name="change-password"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("studies/<slug:slug>/", include(study_patterns)),
]
