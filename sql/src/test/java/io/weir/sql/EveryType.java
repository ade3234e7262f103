package io.weir.sql;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One table with every type, NULLs, times before 1970 and awkward partition values. */
public final class EveryType {
    public static final String VIEWS = """
            things:
              columns:
                - {name: id, type: int not null}
                - {name: label, type: string}
                - {name: flag, type: boolean}
                - {name: big, type: long}
                - {name: ratio, type: float}
                - {name: share, type: double}
                - {name: price, type: "decimal(9,2)"}
                - {name: total, type: "decimal(18,2)"}
                - {name: huge, type: "decimal(30,4)"}
                - {name: body, type: bytes}
                - {name: born, type: date}
                - {name: clock, type: time}
                - {name: seen, type: timestamp}
                - {name: doc, type: json}
                - {name: times, type: list<timestamp>}
                - {name: counts, type: "map<string,int>"}
                - {name: trip, type: "row<began timestamp not null, stops list<row<city string>>>"}
              partition_by: [label, day(seen)]
            """;

    /** The labels of the rows with ids from 3 on, which have no other values. */
    public static final List<String> LABELS =
            List.of("09:15", "c++ d", "5%2F", "..", "Zürich", "", "NULL", "__HIVE_DEFAULT_PARTITION__");

    private EveryType() {}

    /** Makes two commits. The last message is rejected, since no folder can hold its label. */
    public static TestLake fill(TestLake lake) throws IOException {
        return fill(lake, LABELS);
    }

    public static TestLake fill(TestLake lake, List<String> labels) throws IOException {
        lake.commit(
                """
                {"id":0,"label":"x/y","flag":true,"big":-9007199254740993,"ratio":1.5,"share":-0.25,"price":-1234567.89,\
                "total":1234567890123456.78,"huge":-12345678901234567890123456.7891,"body":"AH8=","born":"1969-12-31",\
                "clock":"23:59:58.123","seen":"1969-12-31T23:59:59.999999Z","doc":{"a":[1,"é"]},\
                "times":["1900-01-01T00:00:00.000001Z",null],"counts":{"a":1,"b":null},\
                "trip":{"began":"1960-06-01T12:00:00.5+05:45","stops":[{"city":"傘"},null,{}]}}""",
                "{\"id\":1}",
                "{\"id\":2,\"label\":\"x/y\",\"flag\":false,\"born\":\"1500-06-01\",\"seen\":\"2026-03-01T23:30:00Z\",\"times\":[],\"counts\":{}}");
        List<String> payloads = new ArrayList<>();
        for (String label : labels) {
            payloads.add("{\"id\":" + (3 + payloads.size()) + ",\"label\":\"" + label + "\"}");
        }
        payloads.add("{\"id\":99,\"label\":\"" + "x".repeat(1000) + "\"}");
        lake.commit(payloads.toArray(String[]::new));
        return lake;
    }
}
