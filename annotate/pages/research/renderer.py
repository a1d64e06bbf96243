from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` use the site's own templates for forms and fields."""

    form_template_name = "research/forms/form.html"
    field_template_name = "research/forms/field.html"
