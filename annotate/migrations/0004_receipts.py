from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0003_fill_choices_and_erasure"),
    ]

    operations = [
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("page", models.CharField(db_index=True, max_length=64)),
                ("form", models.CharField(max_length=64, unique=True)),
                ("answer", models.BinaryField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
    ]
