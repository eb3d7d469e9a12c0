@_exported import PinlatchPolicy
@_exported import PinlatchTrust
