# Nodes may log, report metrics and pull images. They cannot touch the bucket.
resource "google_service_account" "nodes" {
  account_id = "${var.name}-nodes"

  depends_on = [google_project_service.needed]
}

resource "google_project_iam_member" "nodes" {
  project = var.project
  role    = "roles/container.defaultNodeServiceAccount"
  member  = google_service_account.nodes.member
}

resource "google_artifact_registry_repository_iam_member" "nodes" {
  repository = google_artifact_registry_repository.images.name
  location   = local.region
  role       = "roles/artifactregistry.reader"
  member     = google_service_account.nodes.member
}

resource "google_container_cluster" "this" {
  name                = var.name
  location            = var.zone
  deletion_protection = false # everything that matters is in the bucket

  network           = google_compute_network.this.id
  subnetwork        = google_compute_subnetwork.nodes.id
  datapath_provider = "ADVANCED_DATAPATH" # Dataplane V2, which enforces network policies

  ip_allocation_policy {
    cluster_secondary_range_name = "pods"
  }
  private_cluster_config {
    enable_private_nodes = true
  }
  workload_identity_config {
    workload_pool = local.identity_pool
  }
  release_channel {
    channel = "REGULAR"
  }

  # GKE cannot make a cluster without a first pool, which goes at once.
  remove_default_node_pool = true
  initial_node_count       = 1
  node_config {
    service_account = google_service_account.nodes.email
    disk_size_gb    = local.disk_gb
  }
  lifecycle {
    ignore_changes = [node_config]
  }

  depends_on = [google_project_iam_member.nodes]
}

locals {
  # For the system and the CUDA image. By default each node would take 100 GB of the SSD quota.
  disk_gb = 40

  # A TPU v5e host in a slice has four chips.
  slice_sides = split("x", coalesce(var.tpu_slice, "0x0"))
  slice_hosts = local.slice_sides[0] * local.slice_sides[1] / 4

  # The roles' pools are empty until a Pod needs them. The system pool holds DNS and Prometheus.
  pools = {
    system    = { machine = "e2-standard-2", fewest = 1, most = 3, spot = false }
    cpu       = { machine = "t2d-standard-8", fewest = 0, most = var.cpu_nodes, spot = var.spot }
    gpu       = { machine = "g2-standard-8", fewest = 0, most = var.gpu_nodes, spot = var.spot }
    tpu       = { machine = "ct5lp-hightpu-1t", fewest = 0, most = var.tpu_nodes, spot = var.spot }
    tpu-slice = { machine = "ct5lp-hightpu-4t", fewest = 0, most = local.slice_hosts, spot = var.spot }
  }
}

resource "google_container_node_pool" "this" {
  for_each = { for name, pool in local.pools : name => pool if pool.most > 0 }

  name               = each.key
  cluster            = google_container_cluster.this.name
  location           = var.zone
  initial_node_count = each.value.fewest

  autoscaling {
    min_node_count  = each.value.fewest
    max_node_count  = each.value.most
    location_policy = "ANY"
  }

  # This makes the pool one slice, which GKE creates and repairs as a whole.
  dynamic "placement_policy" {
    for_each = each.key == "tpu-slice" ? [var.tpu_slice] : []
    content {
      type         = "COMPACT"
      tpu_topology = placement_policy.value
    }
  }

  node_config {
    machine_type    = each.value.machine
    spot            = each.value.spot
    disk_size_gb    = local.disk_gb
    disk_type       = "pd-balanced"
    service_account = google_service_account.nodes.email
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]

    workload_metadata_config {
      mode = "GKE_METADATA"
    }

    # Keeps the cluster's own services off nodes that can vanish.
    dynamic "taint" {
      for_each = each.value.spot ? ["cloud.google.com/gke-spot"] : []
      content {
        key    = taint.value
        value  = "true"
        effect = "NO_SCHEDULE"
      }
    }

    dynamic "guest_accelerator" {
      for_each = each.key == "gpu" ? ["nvidia-l4"] : []
      content {
        type  = guest_accelerator.value
        count = 1
        gpu_driver_installation_config {
          gpu_driver_version = "LATEST"
        }
      }
    }
  }

  lifecycle {
    ignore_changes = [initial_node_count]
  }
}
