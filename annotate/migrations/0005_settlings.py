from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotate", "0004_receipts")]

    operations = [
        migrations.AddField(
            model_name="study", name="settlings", field=models.PositiveIntegerField(default=0)
        ),
    ]
