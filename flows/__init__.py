"""Prefect flows and deployments. No other folder imports Prefect."""
