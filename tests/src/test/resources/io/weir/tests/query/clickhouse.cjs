// Runs a JSON array of statements in ClickHouse, and prints their answers.
const { readFileSync } = require("node:fs");
const { Session } = require("chdb");

const session = new Session("clickhouse");
for (const statement of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  process.stdout.write(session.query(statement, "TSVRaw"));
}
