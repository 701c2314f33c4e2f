"""The database: connections, the schema, the queries, the journal that commits moves, and export."""
