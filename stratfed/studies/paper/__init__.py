"""The paper's figures and findings."""
