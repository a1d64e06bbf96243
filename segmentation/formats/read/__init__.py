"""Reading files into a `Corpus`. Start at `paths.read_into`, which gives each file to a reader in `registry`.

Each format has one module: `boundary_indices`, `captions`, `codebook`, `dial_id`, `segeval`, `study_file`,
`table` and `transcript`. The other modules are shared by them:

- `source` opens a file, and puts its name and line into error messages.
- `grid`, `headers`, `json_values` and `speakers` parse rows, column headers, JSON and `Speaker: text`.
- `values` checks single values.
- `collector` gathers the dialogues, and `merging` joins two copies of one dialogue.
"""
