from django.urls import path

from annotate.pages.research.dashboards import comparison, crowd, marks, volunteers

urlpatterns = [
    path("comparison/", comparison.page, name="comparison"),
    path("comparison/summary/", comparison.summary, name="comparison_summary"),
    path("comparison/tables/<slug:name>.<slug:form>", comparison.table, name="comparison_table"),
    path("comparison/figures/<slug:name>.<slug:form>", comparison.figure, name="comparison_figure"),
    path("crowd/", crowd.page, name="crowd"),
    path("crowd/tables/<slug:name>.<slug:form>", crowd.table, name="crowd_table"),
    path("crowd/figures/<slug:name>.<slug:form>", crowd.figure, name="crowd_figure"),
    path("volunteers/", volunteers.page, name="volunteers"),
    path("volunteers/table.<slug:form>", volunteers.table, name="volunteers_table"),
    path("volunteers/exclusions/", volunteers.exclude_several, name="volunteers_exclusions"),
    path("volunteers/take-in/", volunteers.take_in_responses, name="volunteers_take_in"),
    path("volunteers/<int:volunteer_id>/", marks.page, name="volunteer_marks"),
    path("volunteers/<int:volunteer_id>/exclusion/", volunteers.exclusion, name="volunteer_exclusion"),
]
