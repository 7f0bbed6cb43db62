//! Tables, JSON, pictures, HTML and exports.
