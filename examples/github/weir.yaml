# Public GitHub events, in the form that GH Archive kept them in 2021.
#   weir check --sample events.json.gz
#   weir publish github events.json.gz --wait
#   weir sql "SELECT repo, count(*) AS commits FROM github.commits GROUP BY repo ORDER BY commits DESC LIMIT 10"
lake: ./lake
commit_interval: 10s
topics:
  github:
    key: $.repo.name
    views:
      events:
        columns:
          - {name: id, type: string not null}
          - {name: type, type: string not null}
          - {name: created_at, type: timestamp not null}
          - {name: actor, type: string, path: $.actor.login}
          - {name: repo, type: string, path: $.repo.name}
          - {name: org, type: string, path: $.org.login}
          - {name: action, type: string, path: $.payload.action}
        partition_by: [day(created_at)]
      commits: views/commits.yaml
      pull_requests:
        columns:
          - {name: type, type: string, output: false}
          - {name: repo, type: string, path: $.repo.name}
          - {name: number, type: int not null, path: $.payload.number}
          - {name: action, type: string, path: $.payload.action}
          - {name: title, type: string, path: $.payload.pull_request.title}
          - {name: labels, type: list<string>, path: "$.payload.pull_request.labels[*].name"}
          - {name: merged_at, type: timestamp, path: $.payload.pull_request.merged_at}
        where: type == 'PullRequestEvent'
