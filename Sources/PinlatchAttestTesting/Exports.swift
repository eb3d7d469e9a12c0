@_exported import PinlatchAttest
