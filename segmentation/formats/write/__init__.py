"""Writing a study to a file. Each format has one module, and `registry` lists them.

Every writer takes a `study_view.StudyView` and yields bytes. The CSV writers share `spreadsheet`.
"""
