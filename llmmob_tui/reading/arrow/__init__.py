"""Typed columns: Parquet files and DataFrames."""
