// swift-tools-version: 6.1

import PackageDescription

let package: Package = .init(
    name: "Consumer",
    dependencies: [
        .package(url: Context.environment["PINLATCH_URL"] ?? "../..", from: "1.0.0"), .package(path: "../DeviceAgent"),
    ],
    targets: [
        .executableTarget(name: "MinimalConsumer", dependencies: [.product(name: "Pinlatch", package: "Pinlatch")]),
        .executableTarget(
            name: "KeychainConsumer", dependencies: [.product(name: "PinlatchKeychain", package: "Pinlatch")]),
        .executableTarget(
            name: "Consumer",
            dependencies: [
                .product(name: "Pinlatch", package: "Pinlatch"), .product(name: "PinlatchTesting", package: "Pinlatch"),
            ]),
        .executableTarget(
            name: "SessionConsumer",
            dependencies: [
                .product(name: "PinlatchURLSession", package: "Pinlatch"),
                .product(name: "PinlatchTesting", package: "Pinlatch"),
            ]),
        .executableTarget(
            name: "KeysConsumer",
            dependencies: [
                .product(name: "PinlatchKeys", package: "Pinlatch"),
                .product(name: "PinlatchAttestTesting", package: "Pinlatch"),
            ]),
    ]
)
