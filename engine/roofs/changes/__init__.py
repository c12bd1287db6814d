"""What is new, gone or changed between roofs and a reference, such as a cadastre or an earlier run."""
