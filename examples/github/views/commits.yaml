# A row for each pushed commit. Other events have no commits, and count as filtered.
explode: $.payload.commits[*]
columns:
  - {name: event_id, type: string not null, path: $.id}
  - {name: pushed_at, type: timestamp not null, path: $.created_at}
  - {name: repo, type: string, path: $.repo.name}
  - {name: ref, type: string, path: $.payload.ref, output: false}
  - {name: branch, type: string, expr: "regex.replace(ref, '^refs/heads/', '')"}
  - {name: sha, type: string not null, path: "@.sha"}
  - {name: author, type: string, path: "@.author.name"}
  - {name: email, type: string, path: "@.author.email", output: false}
  - {name: author_hash, type: string, expr: "sha256(email.trim().lower())"}
  - {name: message, type: string, path: "@.message"}
  - {name: is_distinct, type: boolean, path: "@.distinct"}
partition_by: [day(pushed_at)]
