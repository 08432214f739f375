"""What all networks on poses share: settings, training, embedding and weight files."""
