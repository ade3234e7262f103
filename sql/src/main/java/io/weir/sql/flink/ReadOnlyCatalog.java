package io.weir.sql.flink;

import java.util.List;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.expressions.Expression;

/** The answers of a catalog that cannot be changed, and has no views, functions, statistics or listed partitions. */
abstract class ReadOnlyCatalog implements Catalog {
    final String name;

    ReadOnlyCatalog(String name) {
        this.name = name;
    }

    private CatalogException readOnly() {
        return new CatalogException("the catalog " + name + " is read-only: its tables come from Weir's configuration");
    }

    @Override
    public List<String> listViews(String database) {
        return List.of();
    }

    @Override
    public List<String> listFunctions(String database) {
        return List.of();
    }

    @Override
    public boolean functionExists(ObjectPath function) {
        return false;
    }

    @Override
    public CatalogFunction getFunction(ObjectPath function) throws FunctionNotExistException {
        throw new FunctionNotExistException(name, function);
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath table) {
        return List.of();
    }

    @Override
    public List<CatalogPartitionSpec> listPartitions(ObjectPath table, CatalogPartitionSpec partition) {
        return List.of();
    }

    @Override
    public List<CatalogPartitionSpec> listPartitionsByFilter(ObjectPath table, List<Expression> filters) {
        return List.of();
    }

    @Override
    public boolean partitionExists(ObjectPath table, CatalogPartitionSpec partition) {
        return false;
    }

    @Override
    public CatalogPartition getPartition(ObjectPath table, CatalogPartitionSpec partition)
            throws PartitionNotExistException {
        throw new PartitionNotExistException(name, table, partition);
    }

    @Override
    public CatalogTableStatistics getTableStatistics(ObjectPath table) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getTableColumnStatistics(ObjectPath table) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public CatalogTableStatistics getPartitionStatistics(ObjectPath table, CatalogPartitionSpec partition) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public CatalogColumnStatistics getPartitionColumnStatistics(ObjectPath table, CatalogPartitionSpec partition) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    @Override
    public void createDatabase(String database, CatalogDatabase value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void dropDatabase(String database, boolean lenient, boolean cascade) {
        throw readOnly();
    }

    @Override
    public void alterDatabase(String database, CatalogDatabase value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void createTable(ObjectPath table, CatalogBaseTable value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void dropTable(ObjectPath table, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void renameTable(ObjectPath table, String newName, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterTable(ObjectPath table, CatalogBaseTable value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void createPartition(
            ObjectPath table, CatalogPartitionSpec partition, CatalogPartition value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void dropPartition(ObjectPath table, CatalogPartitionSpec partition, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterPartition(
            ObjectPath table, CatalogPartitionSpec partition, CatalogPartition value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void createFunction(ObjectPath function, CatalogFunction value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterFunction(ObjectPath function, CatalogFunction value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void dropFunction(ObjectPath function, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterTableStatistics(ObjectPath table, CatalogTableStatistics value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterTableColumnStatistics(ObjectPath table, CatalogColumnStatistics value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterPartitionStatistics(
            ObjectPath table, CatalogPartitionSpec partition, CatalogTableStatistics value, boolean lenient) {
        throw readOnly();
    }

    @Override
    public void alterPartitionColumnStatistics(
            ObjectPath table, CatalogPartitionSpec partition, CatalogColumnStatistics value, boolean lenient) {
        throw readOnly();
    }
}
