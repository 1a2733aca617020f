"""The paper's form: a Concept Layer through which all states must pass, and its weld."""
