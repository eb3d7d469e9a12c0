@_exported import PinlatchFraming
@_exported import PinlatchTrust
