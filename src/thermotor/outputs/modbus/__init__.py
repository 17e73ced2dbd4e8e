"""A read-only Modbus TCP server for PLCs."""
