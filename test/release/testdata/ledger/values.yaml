greeting: hello
migration: select 1
worker: true
# The test expects so many rows.
rows: 1
