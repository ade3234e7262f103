package io.weir.tests.support;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Another engine's reading of the files. */
public final class DuckDb {
    private DuckDb() {}

    /** The first column of each row, as text. */
    public static List<String> query(String sql) throws SQLException {
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:", offline);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }

    /** Every Parquet file below a folder, as a table. */
    public static String glob(Path folder) {
        return "read_parquet('" + folder + "/**/*.parquet')";
    }
}
