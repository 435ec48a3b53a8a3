# Plans against a mock of the provider, so `tofu test` needs no project and no credentials.
mock_provider "google" {
  mock_data "google_project" {
    defaults = { number = "123" }
  }
  mock_resource "google_service_account" {
    defaults = { member = "serviceAccount:nodes@example.com" }
  }
}

variables {
  project = "example"
}

run "by_default_no_accelerator_is_paid_for" {
  command = plan

  assert {
    condition     = keys(google_container_node_pool.this) == ["cpu", "system"]
    error_message = "The default pools are not cpu and system."
  }
  assert {
    condition     = google_storage_bucket.runs.soft_delete_policy[0].retention_duration_seconds == 0
    error_message = "The bucket would keep every heartbeat."
  }
}

run "a_slice_has_a_host_for_every_four_chips" {
  command = plan

  variables {
    gpu_nodes = 3
    tpu_nodes = 3
    tpu_slice = "4x8"
  }

  assert {
    condition     = google_container_node_pool.this["tpu-slice"].autoscaling[0].max_node_count == 8
    error_message = "A 4x8 slice has eight hosts."
  }
  assert {
    condition     = length(google_container_node_pool.this["tpu"].placement_policy) == 0
    error_message = "Single chips must not form a slice."
  }
  assert {
    condition     = alltrue([for pool in google_container_node_pool.this : pool.node_config[0].disk_size_gb == 40])
    error_message = "A pool has the default disk, which takes 100 GB of quota for each node."
  }
  assert {
    condition = alltrue([
      for name, pool in google_container_node_pool.this :
      length(pool.node_config[0].taint) == (name == "system" ? 0 : 1)
    ])
    error_message = "Every pool but the system's is tainted as spot."
  }
}

run "actors_only_read" {
  command = plan

  assert {
    condition = (
      google_storage_bucket_iam_member.role["ns/kosumi/sa/actor"].role == google_project_iam_custom_role.store["reader"].name
      && google_project_iam_custom_role.store["reader"].permissions == toset(["storage.objects.get", "storage.objects.list"])
    )
    error_message = "Actors may do more than get and list."
  }
  assert {
    condition     = google_storage_bucket_iam_member.role["ns/kosumi/sa/learner"].member == "principal://iam.googleapis.com/projects/123/locations/global/workloadIdentityPools/example.svc.id.goog/subject/ns/kosumi/sa/learner"
    error_message = "The learner's principal is misspelt."
  }
}

run "a_region_is_not_a_zone" {
  command = plan

  variables {
    zone = "us-central1"
  }

  expect_failures = [var.zone]
}
