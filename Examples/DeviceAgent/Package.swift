// swift-tools-version: 6.1

import PackageDescription

let package = Package(
    name: "DeviceAgent",
    products: [.executable(name: "Rehearsal", targets: ["Rehearsal"])],
    // In your own package, give Pinlatch's git URL.
    dependencies: [.package(name: "Pinlatch", path: "../..")],
    targets: [
        .target(name: "Agent", dependencies: [.product(name: "Pinlatch", package: "Pinlatch")]),
        .executableTarget(
            name: "Rehearsal", dependencies: ["Agent", .product(name: "PinlatchTesting", package: "Pinlatch")]),
    ]
)
