"""JSON, JSON Lines and Parquet files that hold the same records under different keys."""
