"""What an operation can write to the journal.

A step is a NamedTuple of JSON values; lists come back as lists. It is recorded before it is
taken, so `reverse(app)` must cope with a step that was taken, half taken, never taken, or already
reversed. More methods are optional:

- `check(app)` raises if `undo` should refuse. All checks run before anything is reversed.
- `finish(app)` deletes what only a rollback needed, once an undoable operation stands.
- `expire(app)` frees what was kept for `undo`, once it is too late for that.
- `complete(app)` is asked of the steps of an operation whose process died. True means that
  the operation stands, because reversing it now could destroy what the user has done since.

The journal stores a step as "module.Class" with its fields, so those names are a file format.
"""
