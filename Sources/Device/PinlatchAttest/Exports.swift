@_exported import PinlatchKeys
