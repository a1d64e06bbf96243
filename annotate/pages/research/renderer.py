from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "research/forms/form.html"
    field_template_name = "research/forms/field.html"
