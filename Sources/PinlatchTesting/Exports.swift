@_exported import PinlatchTrust
