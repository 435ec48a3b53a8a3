resource "google_storage_bucket" "runs" {
  name     = "${var.project}-${var.name}"
  location = local.region

  uniform_bucket_level_access = true # Workload Identity principals need it
  public_access_prevention    = "enforced"

  # Heartbeats are overwritten every few seconds, and retention deletes games to save money.
  # Either of these would keep every old copy, and charge for it.
  versioning {
    enabled = false
  }
  soft_delete_policy {
    retention_duration_seconds = 0
  }

  depends_on = [google_project_service.needed]
}

locals {
  # To overwrite an object takes both create and delete.
  permissions = {
    reader = ["storage.objects.get", "storage.objects.list"]
    writer = ["storage.objects.get", "storage.objects.list", "storage.objects.create", "storage.objects.delete"]
  }
  # By the name of each role's Kubernetes service account.
  access = {
    actor     = "reader"
    dashboard = "reader"
    evaluator = "writer"
    learner   = "writer"
    release   = "reader"
  }
  identity_pool = "${var.project}.svc.id.goog"
  principals    = "principal://iam.googleapis.com/projects/${data.google_project.this.number}/locations/global/workloadIdentityPools/${local.identity_pool}/subject"
}

resource "google_project_iam_custom_role" "store" {
  for_each = local.permissions

  role_id     = "${replace(var.name, "-", "_")}_${each.key}"
  title       = "Kosumi store ${each.key}"
  permissions = each.value

  depends_on = [google_project_service.needed]
}

resource "google_storage_bucket_iam_member" "role" {
  for_each = {
    for pair in setproduct(var.namespaces, keys(local.access)) :
    "ns/${pair[0]}/sa/${pair[1]}" => local.access[pair[1]]
  }

  bucket = google_storage_bucket.runs.name
  role   = google_project_iam_custom_role.store[each.value].name
  member = "${local.principals}/${each.key}"

  depends_on = [google_container_cluster.this] # which creates the identity pool
}
