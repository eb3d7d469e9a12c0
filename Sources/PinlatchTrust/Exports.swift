@_exported import PinlatchPolicy
