@_exported import PinlatchFraming
@_exported import PinlatchPolicy
@_exported import PinlatchTrust
