variable "project" {
  description = "The id of a Google Cloud project with billing."
  type        = string
}

variable "zone" {
  description = "Where the cluster runs. It must offer the accelerators that you ask for."
  type        = string
  default     = "us-central1-a"

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+-[a-z]$", var.zone))
    error_message = "Give a zone, such as us-central1-a, and not a region."
  }
}

variable "name" {
  description = "Names the cluster, its network and the image repository. The bucket is PROJECT-NAME."
  type        = string
  default     = "kosumi"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,22}[a-z0-9]$", var.name))
    error_message = "Use 2 to 24 lower-case letters, digits and hyphens, beginning with a letter."
  }
}

variable "namespaces" {
  description = "The Kubernetes namespaces whose roles may use the bucket: one for each live run."
  type        = set(string)
  default     = ["kosumi"]
}

variable "spot" {
  description = "Whether the roles' nodes are spot nodes, which are cheaper and can be preempted."
  type        = bool
  default     = true
}

variable "cpu_nodes" {
  description = "The most nodes, of eight cores each, for gke-cpu and gke-gpu-learner. 0 makes no pool."
  type        = number
  default     = 4
}

variable "gpu_nodes" {
  description = "The most nodes, with an NVIDIA L4 each, for both GPU overlays. 0 makes no pool."
  type        = number
  default     = 0
}

variable "tpu_nodes" {
  description = "The most nodes, with a TPU v5e chip each, for both TPU overlays. 0 makes no pool."
  type        = number
  default     = 0
}

variable "tpu_slice" {
  description = "The topology of a TPU v5e slice for the gke-tpu-slice overlay, which expects 4x4."
  type        = string
  default     = null

  validation {
    condition     = contains(["4x4", "4x8", "8x8", "8x16", "16x16"], coalesce(var.tpu_slice, "4x4"))
    error_message = "Choose 4x4, 4x8, 8x8, 8x16 or 16x16."
  }
}
